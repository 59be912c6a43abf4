"""Files as people really save them, turned into plain frames, pictures and sentences."""
