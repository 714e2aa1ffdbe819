"""From what the user names (files, folders, manifests, arrays) to a list of samples."""

from .collecting import Inputs, Selection, as_list, collect
from .predictions import check_bindings
from .subsets import Shard, limited

__all__ = ["Inputs", "Selection", "Shard", "as_list", "check_bindings", "collect", "limited"]
