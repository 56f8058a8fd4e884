class Quiet:
    """Progress that goes nowhere but keeps its notices."""

    def __init__(self):
        self.notices = []

    def update(self, stage, done, total, failed=0, waiting_for=()):
        pass

    def notice(self, message):
        self.notices.append(message)
