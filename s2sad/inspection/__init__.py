"""Views of a derivative for people: its graph, its formulas, its costs and a report."""
