"""Agreement, prevalence, learning curves and the cost of adjudication, for content-analysis labs."""
