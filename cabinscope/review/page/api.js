// Calls to the server. The token lasts as long as the tab, and goes in a header, which no other site can make us send.

export class ApiError extends Error {
  constructor(message, status) {
    super(message[0].toUpperCase() + message.slice(1));
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  forget: () => sessionStorage.removeItem("token"),
};

export async function post(method, request, signal) {
  const headers = { "Content-Type": "application/json" };
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  let response;
  try {
    response = await fetch(`api/${method}`, { method: "POST", headers, body: JSON.stringify(request), signal });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError("the cluster does not answer", 0);
  }
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthenticated"));
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error || `the server failed with status ${response.status}`, response.status);
}

export const call = async (method, request = {}) => (await post(method, request)).json();

// Protobuf's JSON writes a duration as "1.5s".
export const seconds = (duration) => parseFloat(duration ?? 0);
export const duration = (timeS) => `${timeS.toFixed(3)}s`;
export const spanOf = (each) => [seconds(each.startOffset), seconds(each.endOffset)];
export const lengthOf = (trip) => Math.max(seconds(trip.duration), seconds(trip.processedDuration));
export const statusOf = (trip) => trip.status.replace("TRIP_STATUS_", "").toLowerCase();
export const verdictOf = (segment) => segment.review?.verdict.replace("VERDICT_", "").toLowerCase() ?? "unreviewed";
