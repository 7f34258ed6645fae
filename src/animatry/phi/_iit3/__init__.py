"""The compiled search behind IIT 3.0 (Oizumi, Albantakis and Tononi 2014).

A cut is named by the mask of the units whose outputs to the others it severs, so cut 0 is the
intact system. Every φ is a whole number of millionths, which makes ties and flows exact.
"""
