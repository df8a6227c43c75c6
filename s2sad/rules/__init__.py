"""Ways for a program to say how a part of it is to be differentiated."""
