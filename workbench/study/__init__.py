"""What a notebook holds: data and claims together."""

from workbench.study.claim import Claim
from workbench.study.study import Study

__all__ = ["Claim", "Study"]
