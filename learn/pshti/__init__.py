"""Sub-topics by Probabilistic and Semantic Hybrid Topic Inference (Deng, Smith and Quintin, 2020).

Messages are served through `assignment` and `mapping`, which need numpy alone.
"""

# Fewer messages than this are quicker read than grouped.
MIN_MESSAGES = 10
# Clusters are found among this many different texts, and the rest join the closest. It keeps the time linear.
MAX_SAMPLE = 12_000
# The cluster number of a message that fits no cluster.
UNASSIGNED = -1
