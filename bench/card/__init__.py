"""The benchmark for a graphics card, which ./dev bundle packs."""
