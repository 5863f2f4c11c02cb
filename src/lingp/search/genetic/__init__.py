"""The genetic programming of Montaña, Borges, Alonso and Crespo."""
