"""The evidence for the hardened profile: four checks, each with controls that must fail."""
