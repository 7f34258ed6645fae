"""Tables of samples, as people and programs write them."""
