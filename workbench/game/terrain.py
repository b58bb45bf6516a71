from workbench.game.install import Install


class Terrain(Install):
    pass
