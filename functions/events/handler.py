from dinah.runtime.loading import loading_for_good

with loading_for_good():
    from dinah.runtime.events import create_handler

    handle = create_handler()
