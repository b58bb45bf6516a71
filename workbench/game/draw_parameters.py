from workbench.game.install import Install


class DrawParameters(Install):
    pass
