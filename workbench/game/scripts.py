from workbench.game.install import Install


class Scripts(Install):
    pass
