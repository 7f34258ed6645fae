"""The compiled search behind IIT 4.0 (Albantakis et al. 2023).

Both kinds of minimum partition minimise a ratio, the φ lost over the connections severed. At a
trial ratio λ, the sum of (loss − λ·severed) splits over units and is easy to minimise; a negative
minimum shows a better partition, whose ratio is the next λ (Dinkelbach's method). Trying λ plus
the tolerance makes the largest of tied partitions win, as the theory asks.
"""
