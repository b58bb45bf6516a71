from workbench.game.install import Install


class Models(Install):
    pass
