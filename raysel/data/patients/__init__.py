"""Who the patient is: the signs of it, and the one place that weighs them."""
