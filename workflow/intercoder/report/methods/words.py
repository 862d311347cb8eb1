from intercoder.study.prose import Cite, Gap, Paragraph

__all__ = ["Cite", "Gap", "Paragraph"]
