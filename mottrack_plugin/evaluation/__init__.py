"""Official scores, and the metric that reports them during training."""
