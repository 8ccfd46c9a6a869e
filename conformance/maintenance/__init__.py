"""What the engines' maintenance does to two tables that share their data files."""
