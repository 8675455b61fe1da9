"""The method of Talukder et al. (2019): a partitioned, incremental ensemble."""
