"""The two things that setup.cfg cannot say: where the configs live and where the .pth file goes."""

from distutils.command.install_data import install_data

from setuptools import Distribution, find_packages, setup


class WithEditableData(Distribution):
    """An editable install asks by this name whether there are data files."""

    has_data = Distribution.has_data_files


class InstallBesidePackages(install_data):
    """Puts data files into site-packages, in wheels and in editable installs alike."""

    def finalize_options(self) -> None:
        self.set_undefined_options("install", ("install_lib", "install_dir"))
        super().finalize_options()


setup(
    packages=[*find_packages(include=["mottrack_plugin*"]), "mottrack_plugin.configs"],
    package_dir={"mottrack_plugin.configs": "configs"},
    data_files=[("", ["mottrack_mmcv_finder.pth"])],
    distclass=WithEditableData,
    cmdclass={"install_data": InstallBesidePackages},
)
