"""Files as labs save them."""
