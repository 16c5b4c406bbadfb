"""Placers for chains of VNFs."""
