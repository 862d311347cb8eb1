from intercoder.jobs.dry_run import dry_run

__all__ = ["dry_run"]
