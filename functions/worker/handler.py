from dinah.runtime.loading import loading_for_good

with loading_for_good():
    from dinah.runtime.worker import WorkerFunction

    handle = WorkerFunction()
