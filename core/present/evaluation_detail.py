from .score_charts import importance_figure

__all__ = ["importance_figure"]
