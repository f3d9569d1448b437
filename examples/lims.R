# Upload a file, run a study, wait for it and read the feature table.
#   KEY=$(cat vimstab-data/api-key) Rscript examples/lims.R FILE COLUMN [URL]
library(httr2)

arguments <- commandArgs(trailingOnly = TRUE)
server <- if (length(arguments) > 2) arguments[3] else "http://127.0.0.1:8000"

vimstab <- function(path) {
  request(paste0(server, path)) |>
    req_auth_bearer_token(Sys.getenv("KEY")) |>
    req_error(body = function(response) resp_body_json(response)$detail)
}
answer <- function(request) resp_body_json(req_perform(request))

dataset <- vimstab("/v1/datasets") |>
  req_body_multipart(file = curl::form_file(arguments[1]), label = arguments[2]) |>
  answer()

study <- vimstab("/v1/studies") |>
  req_body_json(list(dataset_id = dataset$id, kind = "audit")) |>
  answer()

while (!study$done) {
  study <- vimstab(study$links$self) |> req_url_query(wait = 60) |> answer()
}

csv <- vimstab(study$links$features_csv) |> req_perform() |> resp_body_string()
# Only an empty cell is missing: a gene may be called NA.
features <- read.csv(text = csv, na.strings = "")
print(head(features[c("feature", "measure", "score", "rank")]))
