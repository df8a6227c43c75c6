"""The transformations, as operations of the front end, so that they nest."""
