from workbench.game.install import Install


class Params(Install):
    pass
