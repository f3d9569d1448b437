"""The overlap of two independent cohorts' top lists, forecast from disjoint parts of one."""
