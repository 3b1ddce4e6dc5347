"""What runs the work: worker processes, scratch folders, pretrained models, and the way to a server."""
