"""Substrates, requests, the capacity ledger, delay, cost and the file formats."""
