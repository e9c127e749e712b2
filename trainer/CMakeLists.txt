# The native part of kinetok-train. pip reaches this through the pyproject.toml beside it.
# The program lies in site-packages/kinetok_train, and conda keeps its libraries three folders up.
set_target_properties(kinetok-torch PROPERTIES INSTALL_RPATH $ORIGIN/../../..)
install(TARGETS kinetok-torch RUNTIME DESTINATION kinetok_train COMPONENT trainer)
