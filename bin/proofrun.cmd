@rem On native Windows, proofrund says to use WSL.
@proofrund
