from workbench.game.install import Install


class Layouts(Install):
    pass
