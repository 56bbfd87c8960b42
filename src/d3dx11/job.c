/* Runs a job, or hands it to a pump. */
#include "d3dx11/internal.h"

HRESULT job_process(const Job *job) {
    void *bytes = NULL;
    SIZE_T size = 0;
    TRY(CALL(job->loader, Decompress, &bytes, &size));
    return CALL(job->processor, Process, bytes, size);
}

static void destroy(const Job *job) {
    if (job->processor) CALL(job->processor, Destroy);
    if (job->loader) CALL(job->loader, Destroy);
}

void job_finish(const Job *job, HRESULT result) {
    destroy(job);
    if (job->result) *job->result = result;
}

static HRESULT run(const Job *job) {
    TRY(CALL(job->loader, Load));
    TRY(job_process(job));
    return CALL(job->processor, CreateDeviceObject, job->object);
}

HRESULT job_start(HRESULT status, Job job, ID3DX11ThreadPump *pump) {
    if (SUCCEEDED(status) && !pump) {
        status = run(&job);
        job_finish(&job, status);
        return status;
    }

    /* As on Windows, a job that never started leaves its result unwritten. */
    if (SUCCEEDED(status)) status = CALL(pump, AddWorkItem, job.loader, job.processor, job.result, job.object);
    if (FAILED(status)) destroy(&job);
    return status;
}
