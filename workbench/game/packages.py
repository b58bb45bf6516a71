from workbench.game.install import Install


class Packages(Install):
    pass
