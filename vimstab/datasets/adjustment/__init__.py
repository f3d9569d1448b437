"""What is done to a dataset so that its design cannot pass for a finding."""

from vimstab.datasets.adjustment.centring import adjusted, is_centred

__all__ = ["adjusted", "is_centred"]
