"""What pages and reports say: the verdict, its cautions and the methods paragraph."""
