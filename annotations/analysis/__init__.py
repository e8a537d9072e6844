"""What a study's answers say. Nothing here changes them."""
