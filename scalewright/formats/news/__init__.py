"""News articles, impressions and rankings, as MIND writes them or as plain tables."""
