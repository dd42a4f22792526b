from dinah.runtime.loading import compile_dataclass_methods_on_use, loading_for_good

compile_dataclass_methods_on_use()
with loading_for_good():
    from dinah.runtime.webhook import create_handler

    handle = create_handler()
