"""Choose calls for the lab, design their assays, and estimate each caller's accuracy from the results."""
