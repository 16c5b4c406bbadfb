"""Comparisons across placers and seeds, figures, reports and the papers' experiments."""
