"""What a formula is judged by: noise models, the prior and the score."""
