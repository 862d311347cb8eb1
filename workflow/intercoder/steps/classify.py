from intercoder.jobs.sources import copy_fits

__all__ = ["copy_fits"]
