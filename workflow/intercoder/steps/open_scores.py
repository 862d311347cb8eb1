from intercoder.jobs.open_scores import copy_used_outputs

__all__ = ["copy_used_outputs"]
