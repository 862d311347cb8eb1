from intercoder.jobs.question_forecast import forecast

__all__ = ["forecast"]
